# A KServe runtime for ONNX models, and a service that uses it. See docs/deploying.md.
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata:
  name: weir
spec:
  supportedModelFormats:
    - {name: onnx, version: "1", autoSelect: true, priority: 2}
  protocolVersions: [v2]
  containers:
    - name: kserve-container
      image: weir-serve:0.2.0  # what you built from the Containerfile, in your registry
      args: [/mnt/models, "--name={{.Name}}", --port=8080, --device=cuda, --threads=4]
      ports:
        - {containerPort: 8080, protocol: TCP}
      startupProbe:
        httpGet: {path: /v2/health/live, port: 8080}
        periodSeconds: 2
        failureThreshold: 300
      readinessProbe:
        httpGet: {path: /v2/health/ready, port: 8080}
        timeoutSeconds: 5
      livenessProbe:
        httpGet: {path: /v2/health/live, port: 8080}
        timeoutSeconds: 5
      lifecycle:
        preStop:
          exec: {command: [sleep, "5"]}
      resources:
        requests: {cpu: "6", memory: 6Gi, nvidia.com/gpu: "1"}
        limits: {cpu: "6", memory: 6Gi, nvidia.com/gpu: "1"}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: embedder
  annotations:
    serving.kserve.io/deploymentMode: Standard
spec:
  predictor:
    minReplicas: 2
    maxReplicas: 2
    model:
      modelFormat: {name: onnx}
      runtime: weir
      protocolVersion: v2
      storageUri: s3://models/embedder
      args: [--pad=sequence_length, --precision=f16]
