import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Controller, Get, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { errorCode } from '#core';
import { HttpProblem } from '#http';
import { pageHeaders } from './policy';

const FOLDER = join(dirname(require.resolve('#package')), 'dist', 'console');
const ASSET = /^[\w-]{1,100}\.(js|css|svg)$/;
const TYPES: Record<string, string> = { js: 'text/javascript', css: 'text/css', svg: 'image/svg+xml' };
const NO_ASSET = 'The console has no such file. Reload the page.';

async function contentOf(file: string, ifMissing: string): Promise<Buffer> {
  try {
    return await readFile(join(FOLDER, file));
  } catch (error) {
    throw errorCode(error) === 'ENOENT' ? new HttpProblem(404, ifMissing) : error;
  }
}

/** The console's files hold no data, so they need no token. */
@Controller()
export class ConsoleController {
  @Get()
  async page(@Res() reply: FastifyReply): Promise<void> {
    const html = await contentOf('index.html', 'The console is not built. Run "npm run build".');
    await reply
      .headers({ ...pageHeaders(), 'cache-control': 'no-cache' })
      .type('text/html; charset=utf-8')
      .send(html);
  }

  /** An asset's name holds a hash of its content. */
  @Get('assets/:name')
  async asset(@Param('name') name: string, @Res() reply: FastifyReply): Promise<void> {
    const type = TYPES[ASSET.exec(name)?.[1] ?? ''];
    if (!type) throw new HttpProblem(404, NO_ASSET);
    const content = await contentOf(join('assets', name), NO_ASSET);
    await reply
      .headers({ ...pageHeaders(), 'cache-control': 'max-age=31536000, immutable' })
      .type(type)
      .send(content);
  }
}
