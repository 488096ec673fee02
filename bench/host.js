// The other end of `Trial.process`. A failure ends the process, and so does the end of its parent.
const hosted = require(`./${process.argv[2]}`);

process.on('message', async ({ name, args }) => process.send({ result: await hosted[name](...args) }));
process.on('disconnect', () => process.exit());
