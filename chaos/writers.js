// Those who put files into the mailboxes.
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { bodyOf } = require('./bodies');
const { named } = require('./setup');

const HOUR_S = 3600;

const hashOf = (bytes) => createHash('sha1').update(bytes).digest('hex');

class Writers {
  constructor(files, { plan, installation, partner }) {
    Object.assign(this, { files, installation, partner, routes: plan.setup.routes });
  }

  folderOf(route) {
    const { mailbox, name } = named(this.routes, route);
    return mailbox === 'sftp' ? this.partner.mailbox.root : this.installation.path('in', name);
  }

  bodyOf(file) {
    return bodyOf(file, named(this.routes, file.route).format);
  }

  /** Writes the files out of sight, an hour ago, and each a second after the last. */
  prepare() {
    for (const { name, mailbox } of this.routes) if (mailbox) fs.mkdirSync(this.folderOf(name), { recursive: true });
    const firstSecond = Date.now() / 1000 - HOUR_S;
    this.files.forEach((file, at) => {
      const body = this.bodyOf(file);
      file.hash = hashOf(body);
      if (file.stalls) return;
      this.installation.write(`staged/${at}`, body);
      fs.utimesSync(this.installation.path(`staged/${at}`), firstSecond + at, firstSecond + at);
    });
  }

  /** The path for a file: in a folder, the first name that is free. The partner, and writers that stall, reuse none. */
  place(file, stem) {
    const { format, mailbox } = named(this.routes, file.route);
    const folder = this.folderOf(file.route);
    let n = mailbox === 'sftp' || file.stalls ? file.items[0].n : 1;
    do file.name = `${stem} ${n++}.${format}${file.gzip ? '.gz' : ''}`;
    while (fs.existsSync(`${folder}/${file.name}`));
    return `${folder}/${file.name}`;
  }

  /** Keeps the file open under its name throughout. A stall is at any byte, or after the line end before it. */
  async writeSlowly(file) {
    const body = this.bodyOf(file);
    const handle = fs.openSync(this.place(file, 'slow'), 'wx');
    let written = 0;
    for (const stall of file.stalls) {
      const anywhere = Math.floor(stall.share * body.length);
      stall.atByte = Math.max(written, stall.betweenLines ? body.lastIndexOf('\n', anywhere) + 1 : anywhere);
      written += fs.writeSync(handle, body.subarray(written, stall.atByte));
      await sleep(stall.forMs);
    }
    fs.writeSync(handle, body.subarray(written));
    fs.closeSync(handle);
  }

  /** Resolves once every file is in its mailbox, whole. */
  async writeAll(trial) {
    const writing = [];
    for (const [at, file] of this.files.entries()) {
      await trial.reach(file.atMs);
      while (file.afterChange && !trial.isChanged && !trial.signal.aborted) await sleep(100);
      file.afterChange = trial.isChanged;
      if (file.stalls) writing.push(this.writeSlowly(file));
      else fs.renameSync(this.installation.path(`staged/${at}`), this.place(file, 'größe'));
    }
    await Promise.all(writing);
  }

  /** What the partner does when told that a file was lost. */
  writeAgain(file) {
    this.installation.write('staged/again', this.bodyOf(file));
    file.earlierNames = [...(file.earlierNames ?? []), file.name];
    fs.renameSync(this.installation.path('staged/again'), this.place(file, `again ${file.earlierNames.length}`));
  }

  /** Each visible file in a mailbox, its archive and its folder of unreadable files, as `{ route, place, name, hash }`. */
  survey() {
    const places = { mailbox: '.', archive: '.archive', unreadable: '.unreadable' };
    const inPlace = (route, [place, within]) => {
      const folder = `${this.folderOf(route)}/${within}`;
      const names = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => !name.startsWith('.')) : [];
      return names.map((name) => ({ route, place, name, hash: hashOf(fs.readFileSync(`${folder}/${name}`)) }));
    };
    return this.routes.flatMap(({ name, mailbox }) =>
      mailbox ? Object.entries(places).flatMap((place) => inPlace(name, place)) : [],
    );
  }
}

module.exports = { Writers };
