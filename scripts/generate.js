// Writes the files that come from the configuration's schema. It reads the build.
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { generatedFiles } = require('../dist/libs/config/src/publishing/generated-files');

for (const [name, text] of Object.entries(generatedFiles())) writeFileSync(join(__dirname, '..', name), text);
