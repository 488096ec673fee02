const { execFileSync } = require('node:child_process');

/**
 * Uses this much memory and frees it. A virtual machine hands memory that has been free for a while back to its host, and
 * caching a file in such memory takes several times as long. Which side meets it would be up to what ran before.
 */
function warmMemory(bytes) {
  execFileSync(process.execPath, [
    '-e',
    `Array.from({ length: ${Math.ceil(bytes / 1e8)} }, () => Buffer.alloc(1e8, 1))`,
  ]);
}

module.exports = { warmMemory };
