# What a live `bootdrift preview` reads. Bind other subjects than the service account if you like.
apiVersion: v1
kind: ServiceAccount
metadata: {name: bootdrift-preview, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: bootdrift-preview}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [containerruntimeconfigs, controllerconfigs, internalreleaseimages, kubeletconfigs, machineconfigpools,
                machineconfigs, machineosconfigs, osimagestreams]
    verbs: [list]
  - apiGroups: [config.openshift.io]
    resources: [apiservers, clusterimagepolicies, clusterversions, criocredentialproviderconfigs, dnses, featuregates,
                imagedigestmirrorsets, imagepolicies, images, imagetagmirrorsets, infrastructures, networks, nodes, proxies]
    verbs: [list]
  - apiGroups: [operator.openshift.io]
    resources: [imagecontentsourcepolicies, networks]
    verbs: [list]
  - apiGroups: [operator.openshift.io]
    resources: [machineconfigurations]
    resourceNames: [cluster]
    verbs: [get]
  # Leave out those of the next five rules whose kinds are not in your repository.
  - {apiGroups: [machine.openshift.io], resources: [machinesets], verbs: [list]}
  - {apiGroups: [nmstate.io], resources: [nodenetworkconfigurationpolicies], verbs: [list]}
  - {apiGroups: [performance.openshift.io], resources: [performanceprofiles], verbs: [list]}
  - {apiGroups: [sriovnetwork.openshift.io], resources: [sriovnetworknodepolicies, sriovoperatorconfigs], verbs: [list]}
  - {apiGroups: [tuned.openshift.io], resources: [tuneds], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: bootdrift-preview}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bootdrift-preview}
subjects: [{kind: ServiceAccount, name: bootdrift-preview, namespace: default}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: bootdrift-preview, namespace: openshift-config}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [list]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [pull-secret], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: bootdrift-preview, namespace: openshift-config}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: bootdrift-preview}
subjects: [{kind: ServiceAccount, name: bootdrift-preview, namespace: default}]
---
# For a change of the Proxy: NO_PROXY has the machine networks of the install config.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: bootdrift-preview, namespace: kube-system}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-config-v1], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: bootdrift-preview, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: bootdrift-preview}
subjects: [{kind: ServiceAccount, name: bootdrift-preview, namespace: default}]
