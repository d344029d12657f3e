# kubectl apply -k deploy/kubernetes
# docs/cluster.md shows how to make the image and the secrets.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - orchestrator.yaml
  - workers.yaml
  # - autoscaler.yaml
images:
  - name: afresh
    newName: afresh # Where you pushed it.
    newTag: latest
