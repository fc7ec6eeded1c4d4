// `clients/generate` runs it, from that folder.

import { readApi } from "./api.js";
import { writePython } from "./python.js";
import { writeTypeScript } from "./typescript.js";

const DOCUMENT = "../docs/openapi.json";

await writeTypeScript(readApi(DOCUMENT));
writePython(readApi(DOCUMENT));
