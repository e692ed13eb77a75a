"""Small T1 problems, as KTT's users and Kernel Tuner's write them."""

from typing import Any

Problem = dict[str, Any]


def parameter(name: str, values: str, kind: str = "int", **more: Any) -> dict[str, Any]:
    return {"Name": name, "Type": kind, "Values": values, **more}


def condition(expression: str) -> dict[str, Any]:
    return {"Expression": expression, "Parameters": []}


def vector(name: str, access: str, size: Any, fill: str, **more: Any) -> dict[str, Any]:
    fields = {"Name": name, "Type": "float", "MemoryType": "Vector", "AccessType": access}
    return {**fields, "Size": size, "FillType": fill, **more}


# SKIP makes it faster, and wrong.
KTT_SOURCE = """
kernel void scale(global const float* x, global float* y, float a) {
  for (int k = 0; k < (SKIP ? 1 : ITEMS); ++k) {
    size_t i = get_global_id(0) * ITEMS + k;
    y[i] = (T)x[i] * a + 1 / HALVES;
  }
}
"""


def ktt_problem() -> Problem:
    parameters = [
        parameter("GROUP", "[2**i for i in range(3, 5)]", "uint"),
        parameter("ITEMS", "[4]"),
        parameter("SKIP", "[False, True]", "bool"),
        parameter("T", "['float', 'unsigned int']", "string"),
        parameter("HALVES", "[2.0]", "float"),
    ]
    return {
        "ConfigurationSpace": {
            "TuningParameters": parameters,
            "Conditions": [condition("T == 'float' or GROUP / 16 > 0.5 and not SKIP")],
        },
        "Budget": [{"Type": "TuningDuration", "BudgetValue": 60}],
        "Search": {"Name": "Random"},
        "KernelSpecification": {
            "Language": "OpenCL",
            "KernelName": "scale",
            "KernelFile": "scale.cl",
            "GlobalSizeType": "CUDA",
            "GlobalSize": {"X": "256 // ITEMS // GROUP"},
            "LocalSize": {"X": "GROUP"},
            "Arguments": [
                vector("x", "ReadOnly", 256, "Generator", DataSource="i % 10"),
                vector("y", "WriteOnly", 256, "Constant", FillValue=0),
                {"Name": "a", "Type": "float", "MemoryType": "Scalar", "FillValue": 3},
            ],
            "ReferenceArguments": [
                {
                    "Name": "right",
                    "TargetName": "y",
                    "FillType": "Generator",
                    "DataSource": "3 * (i % 10) + 1 / 2",
                    "ValidationMethod": "SideBySideComparison",
                    "ValidationThreshold": 0.01,
                }
            ],
        },
    }


KERNEL_TUNER_SOURCE = """
kernel void blur(global float* y, global float* x, int n) {
#if kernel_tuner
  for (int k = 0; k < tile; ++k) {
    int i = get_global_id(0) + k * grid_size_x * block_size_x * block_size_y;
    if (i < n) y[i] = x[i] + x[i + width - 1];
  }
#endif
}
"""


def kernel_tuner_problem() -> Problem:
    parameters = [
        parameter("block_size_x", "[8] + list(range(16, 33, 16))", Default=16),
        parameter("tile", "[1, 3]", Default=[3]),
        parameter("width", "[5]", Default=1),
    ]
    return {
        "General": {"BenchmarkName": "my blur"},
        "ConfigurationSpace": {
            "TuningParameters": parameters,
            "Conditions": [condition("16 <= block_size_x * tile <= 48")],
        },
        "KernelSpecification": {
            "Language": "OpenCL",
            "CompilerOptions": ["-std=c++11"],
            "KernelName": "blur",
            "KernelFile": "blur.cl",
            "GlobalSizeType": "CUDA",
            # Kernel Tuner does not read it.
            "GlobalSize": {"X": "1"},
            "LocalSize": {"X": "block_size_x", "Y": "block_size_y"},
            "ProblemSize": [1000],
            "GridDivX": ["block_size_x", "tile"],
            "Arguments": [
                vector("y", "WriteOnly", "ProblemSize[0]", "Constant", FillValue=0.0, Output=1),
                vector("x", "ReadOnly", "ProblemSize[0] + max(width) - 1", "Random", FillValue=1),
                {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 1000},
            ],
        },
    }
