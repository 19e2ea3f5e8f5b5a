// Prints the wall milliseconds of one avatar through the Node package: `avatar.mjs FILE COUNT`.

import { readFileSync } from 'node:fs';

import { convert } from 'glovebox';

const upload = readFileSync(process.argv[2]);
const count = Number(process.argv[3]);

for (let done = 0; done < count; done++) await convert(upload, { width: 8 });
const start = performance.now();
for (let done = 0; done < count; done++) await convert(upload, { format: 'jpeg', width: 64, height: 64 });
console.log(String((performance.now() - start) / count));
