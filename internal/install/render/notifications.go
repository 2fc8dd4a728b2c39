package render

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/notifications"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

func (in install) selfService() bool {
	return in.spec.Notifications != nil && in.spec.Notifications.SelfService
}

func (in install) notificationSecret() plan.Object {
	if in.spec.SkipNotificationSecretDeployment {
		return absent(plan.Secret, in.namespace(), NotificationSecretName)
	}
	secret := &corev1.Secret{ObjectMeta: in.configMeta(NotificationSecretName), Type: corev1.SecretTypeOpaque}
	return present(plan.Secret, plan.Default, secret)
}

// notificationsStep need not come before the Deployment, because the controller watches this ConfigMap.
func (in install) notificationsStep() (plan.Step, error) {
	if in.spec.Notifications == nil {
		return unusedStep(StepNotifications, absent(plan.ConfigMap, in.namespace(), NotificationConfigMapName)), nil
	}
	data, problems := notifications.Data(specPath.Child("notifications"), in.spec.Notifications)
	if len(problems) > 0 {
		return plan.Step{}, describe(problems)
	}
	configMap := &corev1.ConfigMap{ObjectMeta: in.meta(NotificationConfigMapName), Data: data}
	return plan.Step{Name: StepNotifications, Objects: objects(present(plan.ConfigMap, plan.Exclusive, configMap))}, nil
}
