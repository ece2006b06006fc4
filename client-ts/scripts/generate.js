// Writes schema.ts and routes.ts from the OpenAPI schema: node scripts/generate.js SCHEMA.json FOLDER

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { argv } from "node:process";

import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";

const HEADER = "// Written by `make ts-types` from the OpenAPI schema. Do not edit.\n\n";
const TIME = "date-time or date";
const [source, folder] = argv.slice(2);
const document = JSON.parse(readFileSync(source, "utf8"), simplified);
const schemas = document.components.schemas;

function simplified(name, value) {
  // These would each become a line of comment that says nothing.
  if ((name === "title" && typeof value === "string") || (name === "default" && value === null)) return undefined;
  const isTime = Array.isArray(value?.anyOf) && value.anyOf.map((each) => each.format).join() === "date-time,date";
  return isTime ? { ...value, anyOf: undefined, type: "string", format: TIME } : value;
}

/** The object schemas of which a value must fit one. */
function alternatives(schema) {
  if (schema.$ref) return alternatives(schemas[schema.$ref.split("/").at(-1)]);
  return (schema.oneOf ?? schema.anyOf)?.flatMap(alternatives) ?? [schema];
}

function object(properties, required = Object.keys(properties)) {
  return { type: "object", properties, required };
}

function describe(path, method, operation) {
  const placed = (...places) => (operation.parameters ?? []).filter((each) => places.includes(each.in));
  const json = (part) => part?.content?.["application/json"]?.schema ?? [];
  const bodies = [json(operation.requestBody)].flat();
  const answers = Object.entries(operation.responses).flatMap(([status, each]) => (status < 300 ? json(each) : []));
  const named = placed("path", "query");
  const fields = object(
    Object.fromEntries(named.map((each) => [each.name, { ...each.schema, description: each.description }])),
    named.filter((each) => each.required).map((each) => each.name),
  );
  const inputs = [...bodies, ...(named.length ? [fields] : [])];
  const [first = [], ...others] = answers.flatMap(alternatives).map((each) => each.required ?? []);
  return {
    name: operation.operationId,
    types: object({
      input: inputs.length > 1 ? { allOf: inputs } : (inputs[0] ?? { type: "object" }),
      answer: answers.length ? { anyOf: answers } : { type: "null" },
    }),
    route: {
      method: method.toUpperCase(),
      path: path.replace("/api/v1", ""),
      inPath: Object.fromEntries(placed("path").map((each) => [each.name, each.schema.format ?? each.schema.type])),
      inQuery: placed("query").map((each) => each.name),
      hasBody: bodies.length > 0,
      takesKey: placed("header").some((each) => each.name === "Idempotency-Key"),
      takesIssuedAt: bodies.flatMap(alternatives).some((each) => each.properties?.issued_at),
      // Not all of them: an earlier release of the service lacks the newest.
      answerHas: first.filter((name) => others.every((each) => each.includes(name))).slice(0, 2),
    },
  };
}

/** Where a request takes a time, a Date will do. */
function transform(schema) {
  if (schema.format === TIME) {
    return ts.factory.createUnionTypeNode(["string", "Date"].map((name) => ts.factory.createTypeReferenceNode(name)));
  }
}

const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => describe(path, method, operation)),
);
schemas.Operations = object(Object.fromEntries(operations.map(({ name, types }) => [name, types])));

const nodes = await openapiTS(
  { openapi: document.openapi, info: { title: "Keepwell", version: "1" }, components: { schemas } },
  { defaultNonNullable: false, emptyObjectsUnknown: true, transform },
);
const rows = operations.map(({ name, route }) => `  ${name}: ${JSON.stringify(route)},\n`);
writeFileSync(join(folder, "schema.ts"), HEADER + astToString(nodes.filter((node) => node.name.text === "components")));
writeFileSync(join(folder, "routes.ts"), `${HEADER}export const ROUTES = {\n${rows.join("")}} as const;\n`);
