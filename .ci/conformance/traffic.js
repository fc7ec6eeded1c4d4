// Checks the calls that the test suite made to the sandbox, and its replies, against a gateway's
// own OpenAPI document.
//
//     node traffic.js PREFIX DOCUMENT FOLDER [BASE_PATH]

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { Ajv } from "ajv";
import formats from "ajv-formats";

/**
 * @typedef {object} Call
 * @property {string} operation
 * @property {string} method
 * @property {string} path
 * @property {unknown} body
 * @property {{ status: number, body: unknown } | null} reply
 */

/**
 * Rewrites OpenAPI into JSON Schema. A union's variant is chosen by its tag, and an object may
 * have no field that the document lacks, which is how a misspelled optional field shows.
 * @param {string} _key
 * @param {any} schema
 */
function strictly(_key, schema) {
  if (schema?.discriminator?.mapping) {
    const { propertyName: tag, mapping } = schema.discriminator;
    const variant = (/** @type {[string, string]} */ [name, $ref]) => ({
      if: { properties: { [tag]: { const: name } } },
      then: { $ref },
    });
    return {
      required: [tag],
      properties: { [tag]: { enum: Object.keys(mapping) } },
      allOf: Object.entries(mapping).map(variant),
    };
  }
  // The V1 document's objects have no `type`. Its envelopes are open, being parts of an `allOf`.
  const closed = schema?.properties && (schema.type === "object" || Array.isArray(schema.required));
  return closed ? { additionalProperties: false, ...schema } : schema;
}

const [prefix, documentPath, folder, basePath = ""] = process.argv.slice(2);
const document = JSON.parse(readFileSync(documentPath, "utf8"), strictly);
const ajv = new Ajv({ strict: false });
formats.default(ajv);
const { components, definitions } = document;
/** @type {Map<unknown, import("ajv").ValidateFunction>} */
const validators = new Map();

/** @type {Set<string>} */
const problems = new Set();

/**
 * @param {string} what
 * @param {any} declared A request body or a response, of OpenAPI 3 or of Swagger 2.
 * @param {unknown} value
 */
function check(what, declared, value) {
  const schema = declared?.content?.["application/json"]?.schema ?? declared?.schema;
  if (!declared) {
    problems.add(`${what} is not in the document`);
  } else if (schema) {
    const validate = validators.get(schema) ?? ajv.compile({ allOf: [schema], components, definitions });
    validators.set(schema, validate);
    if (!validate(value)) problems.add(`${what}: ${JSON.stringify(validate.errors?.[0])}`);
  }
}

/** @type {Call[]} */
const calls = readdirSync(folder).flatMap((name) => JSON.parse(readFileSync(join(folder, name), "utf8")).data);
const ours = calls.filter((call) => call.operation.startsWith(`${prefix}.`));
for (const { operation, method, path, body, reply } of ours) {
  // The last segment of V1's search is optional.
  const template = path.slice(basePath.length).replace(/(find\/\{merchant_uid\}).*/, "$1/{payment_status}");
  const declared = document.paths[template]?.[method.toLowerCase()];
  const request = declared?.requestBody ?? declared?.parameters?.find((/** @type {any} */ part) => part.in === "body");
  // Some tests send a bad request on purpose, to see the sandbox refuse it.
  if (request && reply?.status !== 400) {
    check(`${operation}'s request`, request, body);
  }
  if (reply) {
    check(`${operation}'s ${reply.status}`, declared?.responses[reply.status], reply.body);
  }
}

const operations = new Set(ours.map((call) => call.operation));
console.log([...problems, `${prefix}: ${ours.length} calls to ${operations.size} operations checked`].join("\n"));
process.exitCode = problems.size > 0 || ours.length === 0 ? 1 : 0;
