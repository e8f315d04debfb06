gpu: {enabled: true, runtimeClassName: nvidia, engineCacheClaim: engines}
model:
  volume:
    persistentVolumeClaim: {claimName: models}
  path: teacher
buildJob: {enabled: true, model: teacher, path: teacher, dataClaim: data, outputClaim: models}
