// oidc-provider, with a sign-in page that asks only for a name, and no consent page. All people here are fictional.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const read = () => JSON.parse(readFileSync(process.argv[2], "utf8"));
const { issuer, jwks, clients } = read();
const SCOPES = ["memory:read", "memory:write"];
const PAGE = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
<form method="post"><label>Login <input name="login"></label><button>Go on</button></form>`;

const provider = new Provider(issuer, {
  jwks,
  clients,
  cookies: { keys: ["only for tests"] },
  scopes: ["openid", "offline_access", ...SCOPES],
  claims: { openid: ["sub"], profile: ["preferred_username", "groups", "realm_access"], email: ["email"] },
  pkce: { required: () => true },
  ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, RefreshToken: 600, Session: 600 },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...read().people[sub] }) }),
  extraTokenClaims: (_, token) => read().people[token.accountId],
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    resourceIndicators: {
      enabled: true,
      useGrantedResource: () => true,
      getResourceServerInfo: (_, audience) => ({ audience, scope: SCOPES.join(" "), accessTokenFormat: "jwt" }),
    },
  },
});

async function interact(request, response) {
  const { prompt, params, session, grantId } = await provider.interactionDetails(request, response);
  const finish = (result) => provider.interactionFinished(request, response, result);
  if (prompt.name === "login") {
    if (request.method === "GET") return response.writeHead(200, { "Content-Type": "text/html" }).end(PAGE);
    const accountId = new URLSearchParams(await text(request)).get("login");
    return finish(accountId in read().people ? { login: { accountId } } : { error: "access_denied" });
  }
  const fresh = () => new provider.Grant({ accountId: session.accountId, clientId: params.client_id });
  const grant = grantId ? await provider.Grant.find(grantId) : fresh();
  const { missingOIDCScope = [], missingOIDCClaims = [], missingResourceScopes = {} } = prompt.details;
  grant.addOIDCScope(missingOIDCScope);
  grant.addOIDCClaims(missingOIDCClaims);
  const withheld = read().people[session.accountId].withholds ?? [];
  for (const [resource, scopes] of Object.entries(missingResourceScopes)) {
    grant.addResourceScope(resource, scopes.filter((scope) => !withheld.includes(scope)));
    grant.rejectResourceScope(resource, withheld);
  }
  return finish({ consent: { grantId: await grant.save() } });
}

const answer = provider.callback();
createServer((request, response) => {
  if (!request.url.startsWith("/interaction/")) return answer(request, response);
  interact(request, response).catch((error) => response.writeHead(500).end(String(error)));
}).listen(new URL(issuer).port, "127.0.0.1");
// It ends with the process that started it.
process.stdin.on("end", () => process.exit()).resume();
