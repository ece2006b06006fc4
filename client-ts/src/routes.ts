import { Methods } from "./methods.js";
import type { Input, Schemas } from "./types.js";

type Erasure = Omit<Input<"erase">, "dry_run">;
type NamespaceErasure = Omit<Input<"erase_namespace">, "dry_run">;

const READS = { writes: false };

/** The API, a line to a route. Each method takes the route's fields as one object, and then the call's options. */
export class Routes extends Methods {
  // Changes
  readonly commit = this.route("commit");
  /** Up to 500 commits. A refusal is returned in its commit's place, and not thrown. */
  readonly commitBatch = this.batch();
  readonly save = this.action("save");
  /** The memory was wrong. Fields that are not named are kept, and null clears one. */
  readonly replace = this.action("replace");
  /** Things changed: the old memory ends where the new one starts. */
  readonly supersede = this.action("supersede");
  readonly retract = this.action("retract");
  readonly revive = this.action("revive");
  readonly link = this.action("link");
  readonly unlink = this.action("unlink");
  readonly forget = this.action("forget");
  /** Carry out a plan from `planForget`. To `mute` its subject as well, give `about` again. */
  readonly forgetAbout = this.action("forget_about");
  readonly unmute = this.action("unmute");
  readonly confirm = this.action("confirm");
  readonly reject = this.action("reject");
  /** `NotFound` means that nothing is committed under the key so far. */
  readonly getReceipt = this.route("get_receipt");

  // Reading
  readonly recall = this.route("recall", READS);
  readonly listMemories = this.pages("list_memories");
  readonly getMemory = this.route("get_memory");
  readonly listRevisions = this.pages("list_revisions");
  readonly previewForget = this.route("preview_forget");
  /** Find all that is held on a subject. Nothing goes until `forgetAbout`. */
  readonly planForget = this.route("plan_forget", READS);
  readonly getForgetPlan = this.route("get_forget_plan");
  readonly listMutes = this.pages("list_mutes");

  // The steps of a run, for a host that drives them itself. The last three take the run's `token` as an option.
  readonly startTurn = this.route("start_turn");
  readonly prepareModelCall = this.route("prepare_model_call", READS);
  readonly openRun = this.route("open_run");
  readonly getRun = this.route("get_run");
  readonly getContext = this.route("get_context", READS);
  readonly dispatch = this.route("dispatch");
  readonly grantIntent = this.route("grant_intent");
  readonly project = this.route("project", READS);
  readonly finishRun = this.route("finish_run");
  readonly listTools = this.pages("list_tools");
  readonly searchMemory = this.route("search_memory", READS);
  readonly commitMemory = this.route("commit_memory");
  readonly forgetByTool = this.route("forget_about");

  // Learning
  readonly addSource = this.route("add_source");
  readonly getSource = this.route("get_source");
  readonly listSources = this.pages("list_sources");
  /** Its messages and waiting candidates go. Memories that were learned from it stay. */
  readonly deleteSource = this.route("delete_source");
  readonly propose = this.route("propose");
  readonly listCandidates = this.pages("list_candidates");
  readonly getLearning = this.route("get_learning");

  // Governance
  readonly getAccount = this.route("get_account");
  readonly changeAccount = this.route("change_account");
  /** A link whose answer was lost is known to nobody, and expires. */
  readonly createPortalLink = this.route("create_portal_link", READS);
  /** The account is fenced when this returns. While the status is `running`, ask `getErasure` for the rest. */
  readonly erase = this.variant<Erasure, Schemas["Report"]>("erase", {}, { stamped: false });
  readonly previewErasure = this.variant<Erasure, Schemas["ErasurePreview"]>(
    "erase",
    { dry_run: true },
    { ...READS, stamped: false },
  );
  readonly getErasure = this.route("get_erasure");
  readonly listErasures = this.pages("list_erasures");
  readonly getCertificate = this.route("get_certificate");
  readonly listForgets = this.pages("list_forgets");
  readonly getCertificateById = this.route("get_certificate_by_id");
  readonly listSigningKeys = this.pages("list_signing_keys");
  /** The document byte for byte, since it holds its own checksum. The stream fails if it is cut short. */
  readonly export = this.download("export");
  readonly getNamespace = this.route("get_namespace");
  readonly changeNamespace = this.route("change_namespace");

  // Searches of the whole namespace
  readonly createSearch = this.route("create_search");
  /** One page of its results. Ask again while the status is `running`, and with `next` as the `cursor`. */
  readonly getSearch = this.route("get_search");
  readonly deleteSearch = this.route("delete_search");

  // Administration
  readonly listAccounts = this.pages("list_accounts");
  readonly listAuditEvents = this.pages("list_audit_events");
  /** Keep the answer's `secret`: it cannot be read again. */
  readonly createKey = this.route("create_key");
  readonly listKeys = this.pages("list_keys");
  readonly revokeKey = this.route("revoke_key");
  readonly listJobs = this.pages("list_jobs");
  readonly retryJob = this.route("retry_job");
  readonly discardJob = this.route("discard_job");
  readonly listStaff = this.pages("list_staff");
  readonly changeRole = this.route("change_role");
  readonly removeMember = this.route("remove_member");
  /** If the answer's `url` is null, an earlier answer was lost: cancel the invitation, and make another. */
  readonly inviteStaff = this.route("invite_staff");
  readonly listInvitations = this.pages("list_invitations");
  readonly cancelInvitation = this.route("cancel_invitation");

  // With a key that spans namespaces
  readonly createNamespace = this.route("create_namespace");
  readonly listNamespaces = this.pages("list_namespaces");
  readonly describeNamespace = this.route("describe_namespace");
  readonly configureNamespace = this.route("configure_namespace");
  readonly createNamespaceKey = this.route("create_namespace_key");
  readonly listNamespaceKeys = this.pages("list_namespace_keys");
  readonly revokeNamespaceKey = this.route("revoke_namespace_key");
  readonly listNamespaceAuditEvents = this.pages("list_namespace_audit_events");
  /** It is fenced when this returns. While the status is `running`, ask `getNamespaceErasure` for the rest. */
  readonly eraseNamespace = this.variant<NamespaceErasure, Schemas["NamespaceReport"]>("erase_namespace", {});
  readonly previewNamespaceErasure = this.variant<NamespaceErasure, Schemas["NamespaceErasurePreview"]>(
    "erase_namespace",
    { dry_run: true },
    READS,
  );
  readonly getNamespaceErasure = this.route("get_namespace_erasure");

  // Webhooks
  /** Keep the answer's `secret`: it cannot be read again. */
  readonly createWebhook = this.route("create_webhook");
  readonly listWebhooks = this.pages("list_webhooks");
  readonly changeWebhook = this.route("change_webhook");
  readonly deleteWebhook = this.route("delete_webhook");
  readonly rotateWebhookSecret = this.route("rotate_webhook_secret");
  readonly resendWebhook = this.route("resend_webhook");
  readonly testWebhook = this.route("test_webhook");
  readonly listDeliveries = this.pages("list_deliveries");
}
