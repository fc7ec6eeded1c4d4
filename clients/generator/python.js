// The types come from datamodel-code-generator. A method only names its route and its types.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";

import { HEADER, typesDocument } from "./api.js";

const [TYPES, OPERATIONS] = ["types", "_operations"].map((name) => `python/src/hanbeon/${name}.py`);
const OPTIONS = [
  "--input-file-type=openapi",
  "--output-model-type=typing.TypedDict",
  "--target-python-version=3.11",
  "--enum-field-as-literal=all",
  "--no-use-closed-typed-dict",
  "--strict-nullable",
  "--use-schema-description",
  "--use-field-description",
  "--no-formatters",
];

/** @type {(operation: import("./api.js").Operation) => string} */
function method({ name, method, path, ids, about, input, isKeyed, output }) {
  const parameters = [
    "self",
    ...ids.map((id) => `${id}: str`),
    "/",
    isKeyed && "*, idempotency_key: str | None = None",
    input && `**${input.place}: Unpack[t.${input.schema}]`,
  ];
  const call = [`"${method}"`, `${ids.length > 0 ? "f" : ""}"${path.replace(/\{(\w+)\}/g, "{segment($1)}")}"`, input && `${input.place}=${input.place}`, isKeyed && "idempotency_key=key_or_new(idempotency_key)"];
  const send = `self._send(Call(${call.filter(Boolean).join(", ")}))`;
  const [type, body] =
    output.form === "list" ? [`Page[t.${output.schema}]`, `return Page(self._send, Call(${call.filter(Boolean).join(", ")}))`]
    : output.form === "json" ? [`t.${output.schema}`, `return cast("t.${output.schema}", ${send}.json())`]
    : output.form === "text" ? ["str", `return ${send}.text`]
    : ["None", send];
  return `
    def ${name}(${parameters.filter(Boolean).join(", ")}) -> ${type}:
        """${about.replaceAll("\n", "\n        ")}"""
        ${body}
`;
}

/** @param {import("./api.js").Api} api */
export function writePython(api) {
  // `from` cannot be a keyword argument. The transport sends `from_` in its place.
  for (const schema of api.operations.flatMap(({ input }) => (input ? [api.schemas[input.schema]] : []))) {
    /** @type {(field: string) => string} */
    const renamed = (field) => (field === "from" ? "from_" : field);
    schema.properties = Object.fromEntries(Object.entries(schema.properties).map(([field, type]) => [renamed(field), type]));
    schema.required = schema.required?.map(renamed);
  }
  // mypy takes no TypedDict for a looser one, and what `get_product` gives must fit `put_product`.
  api.schemas.ProductInput.properties.sale.oneOf.push({ $ref: "#/components/schemas/SalePrice" });
  execFileSync("datamodel-codegen", [...OPTIONS, `--custom-file-header=# ${HEADER}`, `--output=${TYPES}`], { input: JSON.stringify(typesDocument(api)) });
  writeFileSync(OPERATIONS, `# ${HEADER}

from typing import Unpack, cast

from . import types as t
from ._page import Page
from ._transport import Call, Transport, key_or_new, segment


class Operations(Transport):${api.operations.map(method).join("")}`);
  execFileSync("ruff", ["format", "--quiet", "--no-cache", TYPES, OPERATIONS]);
}
