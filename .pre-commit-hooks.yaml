- id: git-sandbox-scan
  name: Scan staged changes for secrets
  entry: git sandbox -q scan --staged
  language: system
  pass_filenames: false
