// The types come from openapi-typescript. A method only names its route and its types.

import { writeFileSync } from "node:fs";

import openapiTS, { astToString } from "openapi-typescript";

import { HEADER, pascal, typesDocument } from "./api.js";

const FOLDER = "typescript/src/generated";

/** @type {(operation: import("./api.js").Operation) => string} */
function method({ name, method, path, ids, about, input, isKeyed, output }) {
  const parameters = [
    ...ids.map((id) => `${id}: string`),
    input && `${input.place}: T.${input.schema}${input.isOptional ? " = {}" : ""}`,
    isKeyed && "options: KeyOptions = {}",
  ];
  const call = [`method: "${method}"`, `path: ${ids.length > 0 ? `withIds\`${path.replaceAll("{", "${")}\`` : `"${path}"`}`, input?.place, isKeyed && "idempotencyKey: keyOf(options)"];
  const [type, send] =
    output.form === "list" ? [`Listing<T.${output.schema}>`, "list"]
    : output.form === "json" ? [`Promise<T.${output.schema}>`, "json"]
    : output.form === "text" ? ["Promise<string>", "text"]
    : ["Promise<void>", "nothing"];
  return `
  /**
${about.split("\n").map((line) => `   * ${line}`.trimEnd()).join("\n")}
   */
  ${pascal(name).replace(/^./, (first) => first.toLowerCase())}(${parameters.filter(Boolean).join(", ")}): ${type} {
    return this.${send}({ ${call.filter(Boolean).join(", ")} });
  }
`;
}

/** @param {import("./api.js").Api} api */
export async function writeTypeScript(api) {
  const types = astToString(await openapiTS(typesDocument(api), { rootTypes: true, rootTypesNoSchemaPrefix: true, defaultNonNullable: false }));

  writeFileSync(`${FOLDER}/types.ts`, `// ${HEADER}\n\n${types}`);
  writeFileSync(`${FOLDER}/operations.ts`, `// ${HEADER}

import type { Listing } from "../listing.js";
import { type KeyOptions, Transport, keyOf, withIds } from "../transport.js";
import type * as T from "./types.js";

export class Operations extends Transport {${api.operations.map(method).join("")}}
`);
}
