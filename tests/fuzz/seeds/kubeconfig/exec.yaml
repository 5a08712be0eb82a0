kind: Config
current-context: x
clusters:
- name: c
  cluster:
    server: https://a.test:6443/k8s
    tls-server-name: b.test
    proxy-url: socks5://me:pw@[::1]:1080
    certificate-authority-data: LS0tLS1CRUdJTiBYLS0tLS0=
    extensions: [{name: client.authentication.k8s.io/exec, extension: {a: 1}}]
users:
- name: u
  user:
    as: me
    as-groups: [g]
    as-user-extra: {a/b: [c]}
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: bin/login
      args: [a]
      env: [{name: A, value: b}]
      interactiveMode: Never
      provideClusterInfo: true
contexts: [{name: x, context: {cluster: c, user: u, namespace: shop}}]
