//! What is known not to reach a node.
//!
//! An operator belongs here only if it writes no input of the render, and does not drain or reboot nodes. Its role
//! is the quickest check: it must not let it change MachineConfigs or evict pods.

use serde_json::Value;

use crate::api::Resource;
use crate::release::{Release, fact};
use common::json::{Json, is_blank};

/// Each row is an API group and its kinds; `*` is all of them.
pub type Table = &'static [(&'static str, &'static str)];

#[rustfmt::skip]
pub const HARMLESS: Table = &[
    ("", "ConfigMap Endpoints Event LimitRange Namespace PersistentVolume PersistentVolumeClaim Pod PodTemplate \
          ReplicationController ResourceQuota Secret Service ServiceAccount"),
    ("acme.cert-manager.io", "*"),
    ("admissionregistration.k8s.io", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding \
          ValidatingWebhookConfiguration"),
    ("agent.open-cluster-management.io", "KlusterletAddonConfig"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"),
    ("apps", "DaemonSet Deployment ReplicaSet StatefulSet"),
    ("apps.3scale.net", "APIManager"),
    ("apps.open-cluster-management.io", "PlacementRule"),
    ("apps.openshift.io", "DeploymentConfig"),
    ("argoproj.io", "AnalysisTemplate AppProject ArgoCD Rollout RolloutManager"),
    ("authorization.openshift.io", "*"),
    ("autoscaling", "HorizontalPodAutoscaler"),
    ("autoscaling.k8s.io", "VerticalPodAutoscaler"),
    ("batch", "CronJob Job"),
    ("bitnami.com", "SealedSecret"),
    ("build.openshift.io", "Build BuildConfig"),
    ("camel.apache.org", "*"),
    ("cert-manager.io", "Certificate ClusterIssuer Issuer"),
    ("cluster.open-cluster-management.io", "ManagedClusterSet ManagedClusterSetBinding Placement"),
    ("compliance.openshift.io", "TailoredProfile"),
    ("config.openshift.io", "Build Console Ingress OAuth OperatorHub Project Scheduler"),
    ("console.openshift.io", "*"),
    ("coordination.k8s.io", "Lease"),
    ("costmanagement-metrics-cfg.openshift.io", "*"),
    ("dashboard.opendatahub.io", "AcceleratorProfile OdhApplication OdhDocument"),
    ("datasciencecluster.opendatahub.io", "DataScienceCluster"),
    ("discovery.k8s.io", "EndpointSlice"),
    ("dscinitialization.opendatahub.io", "DSCInitialization"),
    ("extensions", "Ingress"),
    ("external-secrets.io", "ClusterSecretStore ExternalSecret PushSecret SecretStore"),
    ("fileintegrity.openshift.io", "FileIntegrity"),
    ("flowcontrol.apiserver.k8s.io", "*"),
    ("gateway.networking.k8s.io", "*"),
    ("grafana.integreatly.org", "*"),
    ("helm.openshift.io", "HelmChartRepository ProjectHelmChartRepository"),
    ("image.openshift.io", "ImageStream ImageStreamTag"),
    ("imageregistry.operator.openshift.io", "ImagePruner"),
    ("infrastructure.opendatahub.io", "HardwareProfile"),
    ("integreatly.org", "Grafana GrafanaDashboard GrafanaDataSource"),
    ("jaegertracing.io", "Jaeger"),
    ("k8s.cni.cncf.io", "MultiNetworkPolicy NetworkAttachmentDefinition"),
    ("k8s.keycloak.org", "*"),
    ("k8s.ovn.org", "ClusterUserDefinedNetwork EgressFirewall EgressIP EgressQoS UserDefinedNetwork"),
    ("kafka.strimzi.io", "*"),
    ("keda.sh", "ClusterTriggerAuthentication KedaController ScaledJob ScaledObject TriggerAuthentication"),
    ("keycloak.org", "*"),
    ("koku-metrics-cfg.openshift.io", "*"),
    ("kuadrant.io", "*"),
    ("kueue.x-k8s.io", "*"),
    ("local.storage.openshift.io", "LocalVolume LocalVolumeDiscovery LocalVolumeSet"),
    ("logging.openshift.io", "ClusterLogForwarder ClusterLogging"),
    ("loki.grafana.com", "*"),
    ("lvm.topolvm.io", "LVMCluster"),
    ("machineconfiguration.openshift.io", "MachineConfigNode PinnedImageSet"),
    ("metallb.io", "BFDProfile BGPAdvertisement BGPPeer Community IPAddressPool L2Advertisement MetalLB"),
    ("monitoring.coreos.com", "*"),
    ("monitoring.openshift.io", "*"),
    ("monitoring.rhobs", "*"),
    ("networking.istio.io", "*"),
    ("networking.k8s.io", "Ingress IngressClass NetworkPolicy"),
    ("nmstate.io", "NMState"),
    ("node.k8s.io", "RuntimeClass"),
    ("noobaa.io", "BackingStore BucketClass NamespaceStore NooBaa"),
    ("oauth.openshift.io", "OAuthClient"),
    ("objectbucket.io", "ObjectBucketClaim"),
    ("observability.openshift.io", "ClusterLogForwarder UIPlugin"),
    ("ocs.openshift.io", "OCSInitialization StorageCluster"),
    ("odf.openshift.io", "StorageSystem"),
    ("opendatahub.io", "OdhDashboardConfig"),
    ("opentelemetry.io", "*"),
    ("operator.external-secrets.io", "OperatorConfig"),
    ("operator.knative.dev", "KnativeEventing KnativeServing"),
    ("operator.openshift.io", "CertManager Console DNS IngressController"),
    ("operator.tekton.dev", "TektonConfig TektonHub TektonResult"),
    ("operators.coreos.com", "CatalogSource OperatorGroup"),
    ("org.eclipse.che", "CheCluster"),
    ("policy", "PodDisruptionBudget"),
    ("policy.networking.k8s.io", "*"),
    ("policy.open-cluster-management.io", "CertificatePolicy PlacementBinding PolicySet"),
    ("postgres-operator.crunchydata.com", "PostgresCluster"),
    ("project.openshift.io", "Project ProjectRequest"),
    ("ptp.openshift.io", "PtpConfig PtpOperatorConfig"),
    ("quay.redhat.com", "QuayRegistry"),
    ("quota.openshift.io", "ClusterResourceQuota"),
    ("rbac.authorization.k8s.io", "*"),
    ("redhatcop.redhat.io", "GroupSync"),
    ("route.openshift.io", "Route"),
    ("scheduling.k8s.io", "PriorityClass"),
    ("security.istio.io", "*"),
    ("security.openshift.io", "SecurityContextConstraints"),
    ("serving.knative.dev", "Service"),
    ("serving.kserve.io", "InferenceService ServingRuntime"),
    ("snapscheduler.backube", "SnapshotSchedule"),
    ("snapshot.storage.k8s.io", "*"),
    ("sriovnetwork.openshift.io", "SriovIBNetwork SriovNetwork"),
    ("storage.k8s.io", "CSIDriver StorageClass"),
    ("tekton.dev", "Pipeline PipelineRun Task TaskRun"),
    ("tempo.grafana.com", "*"),
    ("user.openshift.io", "*"),
    ("velero.io", "Backup BackupStorageLocation Schedule VolumeSnapshotLocation"),
];

/// Operators whose installation does not affect the nodes, by the package that a Subscription names.
const PACKAGES: &str = "amq-streams authorino-operator camel-k cert-manager cluster-logging \
    cluster-observability-operator costmanagement-metrics-operator crunchy-postgres-operator \
    devspaces external-secrets-operator file-integrity-operator grafana-operator group-sync-operator \
    jaeger-product keycloak-operator keycloak-permissions-operator koku-metrics-operator \
    kubernetes-imagepuller-operator kubernetes-nmstate-operator local-storage-operator loki-operator \
    lvms-operator metallb-operator mongodb-operator ocs-operator odf-operator opendatahub-operator \
    openshift-cert-manager-operator openshift-custom-metrics-autoscaler-operator \
    openshift-external-secrets-operator openshift-gitops-operator openshift-pipelines-operator-rh \
    opentelemetry-product prometheus ptp-operator pulp-operator quay-operator red-hat-camel-k \
    rhbk-operator rhods-operator rhsso-operator serverless-operator servicemeshoperator3 \
    skupper-operator snapscheduler strimzi-kafka-operator tempo-product web-terminal";

/// Whether an object of a kind that can reach a node has none of the settings that do.
pub fn has_harmless_settings(group: &str, object: &Value, release: Release) -> bool {
    let spec = &object["spec"];
    let lacks = |paths: &[&str]| paths.iter().all(|path| is_blank(spec.at(path)));
    match (group, object.kind_name()) {
        ("operators.coreos.com", "Subscription") => {
            PACKAGES.split(' ').any(|it| it == spec.text("name"))
        }
        // These decide which host names the registry's pull secret has.
        ("imageregistry.operator.openshift.io", "Config") => {
            !release.has(fact::REGISTRY_SECRET_IN_CONFIG)
                || lacks(&["defaultRoute", "managementState", "routes"])
        }
        ("compliance.openshift.io", "ScanSetting") => {
            is_blank(&object["autoApplyRemediations"])
                && is_blank(&object["autoUpdateRemediations"])
        }
        _ => false,
    }
}

/// Whether an operator makes the cluster's pull secret from this object.
pub fn makes_pull_secret(object: &Value) -> bool {
    let name = match (object.kind_name(), object.text("spec.target.name")) {
        ("ExternalSecret", name) if !name.is_empty() => name,
        ("ExternalSecret" | "SealedSecret", _) => object.name(),
        _ => return false,
    };
    name == "pull-secret" && ["openshift-config", ""].contains(&object.namespace())
}
