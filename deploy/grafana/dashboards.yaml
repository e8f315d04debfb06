apiVersion: 1
providers:
  - {name: moodstream, type: file, options: {path: /dashboards}}
