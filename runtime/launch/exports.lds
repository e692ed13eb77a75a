{
  global: lwstune_*;
  local: *;
};
