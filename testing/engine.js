/**
 * V8 waits about eight times as long as usual before it optimizes a function. Most of what it would optimize sooner is
 * thrown away with the test file or process before that has paid.
 */
exports.OPTIMIZE_LATE = '--interrupt-budget=1000000';
