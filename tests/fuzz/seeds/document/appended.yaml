apiVersion: v1
items:
- &a {kind: Pod}
- *a
kind: List
apiVersion: v1
kind: Pod
metadata: {name: a}
