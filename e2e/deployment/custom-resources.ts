// Stand-ins for the definitions of KEDA and the Prometheus Operator. They hold only the fields that k8s/ uses, with the
// names and types of those projects' references, so a field that is added there has to be looked up and added here.
const [string, integer] = [{ type: 'string' }, { type: 'integer' }];
const object = (properties, required = []) => ({ type: 'object', properties, required });
const list = (items) => ({ type: 'array', items });
const strings = { type: 'object', additionalProperties: string };

function definition(group, version, kind, spec) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: object({ spec }, ['spec']) };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema }],
    },
  };
}

const behavior = object({ scaleDown: object({ stabilizationWindowSeconds: integer }) });
const scaledObject = {
  scaleTargetRef: object({ name: string }, ['name']),
  minReplicaCount: integer,
  maxReplicaCount: integer,
  advanced: object({ horizontalPodAutoscalerConfig: object({ behavior }) }),
  triggers: list(object({ type: string, metricType: string, metadata: strings }, ['type', 'metadata'])),
};
const serviceMonitor = {
  jobLabel: string,
  selector: object({ matchLabels: strings }),
  endpoints: list(object({ port: string, path: string, interval: string })),
};

export const customResources = [
  definition('keda.sh', 'v1alpha1', 'ScaledObject', object(scaledObject, ['scaleTargetRef', 'triggers'])),
  definition('monitoring.coreos.com', 'v1', 'ServiceMonitor', object(serviceMonitor, ['selector', 'endpoints'])),
];
