// `npm start`: runs the IDoc example on its samples. Arguments go to `millrace run`.
const fs = require('node:fs');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { inRoot, root, setUp } = require('./setup');

const example = 'examples/idoc-to-as400';
const [samples, inbox, outbox] = ['samples', 'inbox', 'outbox'].map((name) => `${example}/${name}`);
const args = process.argv.slice(2);

function sayHowToSendMore() {
  const { values } = parseArgs({ args, options: { port: { type: 'string' } }, strict: false });
  const url = `http://127.0.0.1:${values.port ?? (process.env.MILLRACE_PORT || 7400)}`;
  console.log(`
Send more, from another terminal in this folder:
  curl --data-binary @${samples}/deliveries.xml ${url}/in/idocs
  cp ${samples}/deliveries.xml ${inbox}/

The console is at ${url}/, with the sample's one bad IDoc among its dead letters. Ctrl-C stops Millrace.
`);
}

function announceNewFiles() {
  const list = () => (fs.existsSync(outbox) ? fs.readdirSync(outbox) : []).filter((name) => !name.startsWith('.'));
  const seen = new Set(list());
  let explained = false;
  setInterval(() => {
    const fresh = list().filter((name) => !seen.has(name));
    for (const name of fresh) {
      seen.add(name);
      console.log(`An AS/400 file has appeared: ${outbox}/${name}`);
    }
    if (fresh.length === 0 || explained) return;
    explained = true;
    sayHowToSendMore();
  }, 500).unref();
}

setUp();
process.chdir(root);
fs.mkdirSync(inbox, { recursive: true });
for (const name of fs.readdirSync(samples)) fs.copyFileSync(path.join(samples, name), path.join(inbox, name));
console.log(`Sample IDocs are in ${inbox}. They become an AS/400 file in a few seconds.`);
announceNewFiles();

// Millrace runs in this very process, so each signal reaches it once and its exit status is npm's.
const entryPoint = inRoot('bin', 'millrace.js');
process.argv = [process.execPath, entryPoint, 'run', '-c', `${example}/millrace.yaml`, ...args];
require(entryPoint);
