name: Contribute a result
description: Add your machine's figures to those that others can compare with.
title: "Result: MODEL or SUITE on MACHINE"
body:
  - type: textarea
    id: result
    attributes:
      label: The result
      description: Run `mlrace share last --output result.json`, and drop that file here.
    validations:
      required: true
  - type: textarea
    id: conditions
    attributes:
      label: The conditions
      description: >
        What the file cannot tell, such as the cloud instance's type, the power mode, or other work
        on the machine. Include any warning of `mlrace doctor`.
  - type: checkboxes
    id: consent
    attributes:
      label: Before you send it
      options:
        - label: I have read the file, and nothing in it is private.
          required: true
        - label: The figures are unedited, and may be published under the project's licence.
          required: true
