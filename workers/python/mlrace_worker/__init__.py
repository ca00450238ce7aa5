"""The Python worker of mlrace. docs/protocol.md describes what it answers.

    loop, contender   read requests, and time steps; the standard library only
    imports, forking  let workers share the import of a framework
    tasks/            what a step is: one file for each --task
    primitives        what a task may ask of an adapter
    sources/          where a model comes from: one folder for each kind
    data/             reads the user's examples, and takes them through a model's preprocessor
    adapters/         the stacks, whose primitives the tasks build their steps from
    models/           what a source hands to an adapter, for each framework
    frameworks/       how each framework is started, and its settings read back
    tools/            the set-up requests: describe, seed, export and so on

Frameworks read environment variables when they are imported, and no environment has all of them.
So they are imported inside functions, or by modules that are themselves imported on demand.
"""
