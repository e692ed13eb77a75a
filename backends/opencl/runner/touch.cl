// Reads a buffer, which leaves it in the caches and nothing that must be written back.
kernel void touch(global const uint* words, uint count, uint most, global uint* never_written) {
  if (get_global_id(0) >= count) return;
  // One word of each 32 bytes, which is the smallest part of a line that a cache fetches.
  const uint word = words[get_global_id(0) * 8];
  // No word is both, but the compiler cannot know that.
  if (word == count && word > most) *never_written = 1;
}
