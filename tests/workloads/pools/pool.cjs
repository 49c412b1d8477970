// A lightly loaded event loop and thread pool. Each job blocks the loop in the middle of its work.
const { pbkdf2 } = require('node:crypto');

const cell = new Int32Array(new SharedArrayBuffer(4));
setInterval(() => pbkdf2('a', 'b', 2000, 32, 'sha256', () => Atomics.wait(cell, 0, 0, 10)), 50);
console.log('ready');
