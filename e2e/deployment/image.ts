import { execSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, posix, relative } from 'node:path';
import picomatch from 'picomatch';
import { checkout } from './documented';

const linesOf = (name) =>
  fs
    .readFileSync(join(checkout, name), 'utf8')
    .split('\n')
    .filter((line) => /^[^#\s]/.test(line));

/** As Docker has it: the last pattern that matches a path, or a folder above it, decides. */
function contextFilter() {
  const rules = linesOf('.dockerignore').map((line) => {
    const glob = line.replace(/^!/, '');
    return { admits: line !== glob, matches: picomatch([glob, `${glob}/**`], { dot: true }) };
  });
  return (file) =>
    fs.statSync(file).isDirectory() ||
    (rules.findLast(({ matches }) => matches(relative(checkout, file)))?.admits ?? true);
}

/**
 * The variables of the npm command that runs the tests would steer the commands that they run. The
 * certificates that the tests' setup has put aside come back, since a registry may need them.
 */
export function withoutNpmRun(env) {
  const steers = /^(NODE_ENV|npm_(?!config_)|npm_config_(local_prefix|prefix|global_prefix)$)/;
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !steers.test(name)));
  return { ...kept, NODE_EXTRA_CA_CERTS: env.MILLRACE_TEST_CA_CERTS };
}

/**
 * Follows the Dockerfile into a folder, and gives `{ root, env, user, workdir, entrypoint, cmd, remove }`. It knows only
 * the instructions that the file uses, and throws on any other. The `build` stage is run under MILLRACE_TEST_FULL=1;
 * otherwise the checkout's own dist/ stands in for its result.
 */
export function buildImage() {
  const folder = fs.mkdtempSync(join(tmpdir(), 'millrace-image-'));
  const filter = contextFilter();
  const stages = {};
  let stage;
  const inStage = (path) => join(stage.root, posix.resolve(stage.workdir, path));

  const instructions = {
    ARG() {},
    EXPOSE() {},
    FROM([, , name = 'image']) {
      stage = stages[name] = { root: join(folder, name), workdir: '/', env: {} };
      stage.borrowed = name === 'build' && !process.env.MILLRACE_TEST_FULL;
    },
    WORKDIR([path]) {
      stage.workdir = path;
      fs.mkdirSync(inStage('.'), { recursive: true });
    },
    COPY(words) {
      const from = /^--from=(.*)/.exec(words[0]) && stages[words.shift().slice('--from='.length)];
      const target = words.pop();
      for (const source of words) {
        const into = inStage(target.endsWith('/') ? target + posix.basename(source) : target);
        if (from) fs.renameSync(join(from.root, source), into);
        else if (!filter(join(checkout, source))) throw new Error(`.dockerignore keeps ${source} from the build`);
        else fs.cpSync(join(checkout, source), into, { recursive: true, filter });
      }
    },
    RUN(words) {
      const command = words.join(' ');
      if (words[0] === 'ln') {
        fs.mkdirSync(dirname(inStage(words[3])), { recursive: true });
        fs.symlinkSync(inStage(words[2]), inStage(words[3]));
      } else if (words[0] === 'install') {
        fs.mkdirSync(inStage(words.at(-1)));
      } else if (words[0] !== 'npm') {
        throw new Error(`The tests cannot follow RUN ${command}`);
      } else if (!stage.borrowed) {
        const env = { ...withoutNpmRun(process.env), npm_config_prefer_offline: 'true' };
        execSync(command, { cwd: inStage('.'), env, stdio: 'pipe', encoding: 'utf8' });
      } else if (command === 'npm run build') {
        fs.cpSync(join(checkout, 'dist'), inStage('dist'), { recursive: true });
      }
    },
    ENV: (pairs) => Object.assign(stage.env, Object.fromEntries(pairs.map((pair) => pair.split('=')))),
    USER: ([user]) => (stage.user = user),
    ENTRYPOINT: (words) => (stage.entrypoint = JSON.parse(words.join(' '))),
    CMD: (words) => (stage.cmd = JSON.parse(words.join(' '))),
  };
  const remove = () => fs.rmSync(folder, { recursive: true, force: true });
  try {
    for (const [name, ...words] of linesOf('Dockerfile').map((line) => line.split(' '))) instructions[name](words);
  } catch (error) {
    remove();
    throw new Error(`${error.message}${error.stdout ?? ''}`, { cause: error });
  }
  return { ...stage, remove };
}
