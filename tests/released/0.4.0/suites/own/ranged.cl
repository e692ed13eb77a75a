typedef struct { short offset; float gain; } Setting;

kernel void ranged(global float* y, global const Setting* settings, Setting common, local float* tile) {
  tile[get_local_id(0)] = get_global_id(0) * common.gain + common.offset;
  y[get_global_id(0)] = tile[get_local_id(0)] + settings->offset * settings->gain;
}
