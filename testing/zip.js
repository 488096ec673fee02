const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

function inFolder(work) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'zip-'));
  try {
    return work(folder);
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

/** The archive that `zip` makes of these contents by name. It cannot seek in its output with `-`, and so writes data descriptors. */
function zipOf(files, ...options) {
  return inFolder((cwd) => {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
      if (content.linkTo) fs.symlinkSync(content.linkTo, path.join(cwd, name));
      else if (name.endsWith('/')) fs.mkdirSync(path.join(cwd, name));
      else fs.writeFileSync(path.join(cwd, name), content);
    }
    const isPiped = options.includes('-');
    const output = execFileSync('zip', ['-qy', ...options, ...(isPiped ? [] : ['made.zip']), ...Object.keys(files)], {
      cwd,
    });
    return isPiped ? output : fs.readFileSync(path.join(cwd, 'made.zip'));
  });
}

/** The text of each member by name, as `unzip` finds them. It fails for a damaged archive. */
function unzipped(archive) {
  return inFolder((cwd) => {
    fs.writeFileSync(path.join(cwd, 'given.zip'), archive);
    execFileSync('unzip', ['-q', 'given.zip', '-d', 'out'], { cwd });
    const read = (name) => [name, fs.readFileSync(path.join(cwd, 'out', name), 'utf8')];
    return Object.fromEntries(fs.readdirSync(path.join(cwd, 'out')).map(read));
  });
}

module.exports = { unzipped, zipOf };
