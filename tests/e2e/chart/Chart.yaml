apiVersion: v2
name: shop
description: Three Deployments, a StatefulSet, a ConfigMap and a hook
version: 0.1.0
