/* A program that was linked with a loader asks for these versions. The functions have none, so they
   answer to any: loaders differ in which version a function has. */
OPENCL_1.0 { local: _*; arc4random; };
OPENCL_1.1 {};
OPENCL_1.2 {};
OPENCL_2.0 {};
OPENCL_2.1 {};
OPENCL_2.2 {};
OPENCL_3.0 {};
OPENCL_3.1 {};
