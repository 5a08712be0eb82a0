# Shift-T in k9s opens rolltop on the selected workload; q returns to k9s.
# Copy this file into ~/.config/k9s/plugins/, or merge it into ~/.config/k9s/plugins.yaml.
plugins:
  rolltop:
    shortCut: Shift-T
    description: rolltop
    scopes:
      - deployments
      - statefulsets
      - daemonsets
      - replicationcontrollers
      - rollouts
      - deploymentconfigs
    # Through the environment, since k9s may give a list of files here.
    command: env
    background: false
    # rolltop can change things, so a read-only k9s should not offer it.
    dangerous: true
    args:
      - KUBECONFIG=$KUBECONFIG
      - rolltop
      - --context=$CONTEXT
      - --namespace=$NAMESPACE
      - $RESOURCE_NAME/$NAME
