import { spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';

const root = join(__dirname, '../../..');

const FORBIDDEN = {
  'apps/gateway/src/service.ts': "import '#poller';",
  'apps/gateway/src/relative.ts': "import '../../poller/src/index';",
  'apps/gateway/src/lazy.ts': "require('#splitter');",
  'apps/delivery/src/queue.ts': "import 'bullmq';",
  'apps/cli/src/redis.ts': "import 'ioredis';",
  'libs/core/src/upward.ts': "import '#expressions';",
  'libs/formats/src/nest.ts': "import '@nestjs/common';",
  'libs/mapping/src/redis.ts': "import 'ioredis';",
  'libs/runtime/src/service.ts': "import '#repository';",
};
const ALLOWED = {
  'apps/cli/src/compose.ts': "import '#gateway';\nimport '#poller';\nimport '#store';",
  'libs/store/src/redis.ts': "import 'ioredis';\nimport '#config';",
  'libs/config/src/any.test.ts': "import '#store';\nimport 'ioredis';",
};

// Nx skips its rule without a word when it lacks the project graph, so this lints a skeleton of the real workspace.
test('npm run lint refuses each import across a boundary, and no other', () => {
  const copy = realpathSync(mkdtempSync(join(tmpdir(), 'millrace-lint-')));
  try {
    const projects = ['apps', 'libs']
      .flatMap((kind) => readdirSync(join(root, kind)).map((name) => join(kind, name)))
      .filter((project) => existsSync(join(root, project, 'project.json')));
    const settings = [
      'package.json',
      'package-lock.json',
      'tsconfig.json',
      'nx.json',
      '.nxignore',
      '.gitignore',
      'eslint.config.js',
    ];
    for (const file of [...settings, ...['.', ...projects].map((project) => join(project, 'project.json'))]) {
      cpSync(join(root, file), join(copy, file));
    }
    symlinkSync(join(root, 'node_modules'), join(copy, 'node_modules'));
    for (const project of projects.filter((project) => project !== 'apps/console')) {
      mkdirSync(join(copy, project, 'src'));
      writeFileSync(join(copy, project, 'src/index.ts'), 'export {};');
    }
    for (const [file, code] of Object.entries({ ...FORBIDDEN, ...ALLOWED })) writeFileSync(join(copy, file), code);

    const env = { PATH: process.env.PATH, HOME: process.env.HOME };
    const lint = spawnSync('npm', ['run', 'lint', '--', '--format=json', '--output-file=report.json'], {
      cwd: copy,
      env,
    });
    const refused = JSON.parse(readFileSync(join(copy, 'report.json'), 'utf8'))
      .filter(({ messages }) => messages.some(({ ruleId }) => ruleId === '@nx/enforce-module-boundaries'))
      .map(({ filePath }) => relative(copy, filePath));
    expect(refused.sort()).toEqual(Object.keys(FORBIDDEN).sort());
    expect(lint.status).toBe(1);
  } finally {
    rmSync(copy, { recursive: true });
  }
});
