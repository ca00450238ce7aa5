#!/usr/bin/env python3
"""Prints the start of docs/support.md, given the path of mlrace."""

import json
import subprocess
import sys

COLUMNS = ("tasks", "precisions", "apis", "devices")

print("# What each stack supports\n")
print("`scripts/support_table.py build/bin/mlrace` makes this table from the catalogue.")
print("`mlrace stacks MODEL` narrows it to one model.\n")
print(f"| stack | {' | '.join(COLUMNS)} |\n{'| --- ' * (len(COLUMNS) + 1)}|")
for stack in json.loads(subprocess.check_output([sys.argv[1], "stacks", "--format=json"])):
    print(f"| `{stack['name']}` | {' | '.join(', '.join(stack[key]) for key in COLUMNS)} |")
