// Keeps the queue busy without touching memory. One work item takes about 10 us for each unit.
kernel void delay(global uint* never_written, uint units) {
  uint x = units;
  for (uint i = 0; i < units * 1024; ++i) x = (x ^ x >> 15) * 0x2c1b3c6dU + 1;
  if (x == 0 && units == 0xffffffff) *never_written = 1;
}
