// Says "ready" once it is warm, then computes in turn > grind for ever.
import { writeSync } from 'node:fs';

function grind(seed) {
  let value = seed;
  for (let i = 0; i < 100000; i++) value = (value * 31 + i) | 0;
  return value;
}

function turn(seed) {
  return grind(seed) + 1;
}

for (let round = 0, value = 0; ; round++) {
  value = turn(value);
  if (round === 500) writeSync(1, 'ready\n');
}
