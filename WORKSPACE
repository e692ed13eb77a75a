workspace(name = "lwstune")

load("//tools/rules:system_rules.bzl", "find_system_rules", "system_rules")

find_system_rules(name = "lwstune_system")

load("@lwstune_system//:found.bzl", "HAS_SYSTEM_RULES")

system_rules(HAS_SYSTEM_RULES)
