apiVersion: v1
data:
  fleet-dashboard.json: |
    {
      "uid": "argo-rollouts-fleet",
      "title": "Argo Rollouts fleet",
      "tags": ["argo-rollouts"],
      "schemaVersion": 39,
      "refresh": "30s",
      "time": {"from": "now-6h", "to": "now"},
      "templating": {
        "list": [
          {"name": "datasource", "label": "Data source", "type": "datasource", "query": "prometheus"},
          {
            "name": "fleet",
            "label": "Fleet",
            "type": "query",
            "datasource": {"type": "prometheus", "uid": "${datasource}"},
            "query": "label_values(rolloutmanager_fleet_clusters, fleet)",
            "refresh": 2,
            "sort": 1
          }
        ]
      },
      "panels": [
        {
          "id": 1,
          "type": "stat",
          "title": "Stale clusters",
          "gridPos": {"x": 0, "y": 0, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [
            {
              "refId": "A",
              "expr": "max(rolloutmanager_fleet_clusters{fleet=\"$fleet\", state=\"stale\"})",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "text", "value": null}, {"color": "red", "value": 1}]}}
          }
        },
        {
          "id": 2,
          "type": "stat",
          "title": "Degraded",
          "gridPos": {"x": 4, "y": 0, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [
            {
              "refId": "A",
              "expr": "max(rolloutmanager_fleet_workloads{fleet=\"$fleet\", phase=\"Degraded\"})",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "text", "value": null}, {"color": "red", "value": 1}]}}
          }
        },
        {
          "id": 3,
          "type": "stat",
          "title": "Unknown",
          "gridPos": {"x": 8, "y": 0, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [
            {
              "refId": "A",
              "expr": "max(rolloutmanager_fleet_workloads{fleet=\"$fleet\", phase=\"Unknown\"})",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "text", "value": null}, {"color": "purple", "value": 1}]}}
          }
        },
        {
          "id": 4,
          "type": "stat",
          "title": "Paused",
          "gridPos": {"x": 12, "y": 0, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [
            {
              "refId": "A",
              "expr": "max(rolloutmanager_fleet_workloads{fleet=\"$fleet\", phase=\"Paused\"})",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "text", "value": null}, {"color": "orange", "value": 1}]}}
          }
        },
        {
          "id": 5,
          "type": "stat",
          "title": "Progressing",
          "gridPos": {"x": 16, "y": 0, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [
            {
              "refId": "A",
              "expr": "max(rolloutmanager_fleet_workloads{fleet=\"$fleet\", phase=\"Progressing\"})",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "text", "value": null}, {"color": "blue", "value": 1}]}}
          }
        },
        {
          "id": 6,
          "type": "stat",
          "title": "Healthy",
          "gridPos": {"x": 20, "y": 0, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [
            {
              "refId": "A",
              "expr": "max(rolloutmanager_fleet_workloads{fleet=\"$fleet\", phase=\"Healthy\"})",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "text", "value": null}, {"color": "green", "value": 1}]}}
          }
        },
        {
          "id": 7,
          "type": "timeseries",
          "title": "Workloads that are not healthy",
          "gridPos": {"x": 0, "y": 4, "w": 24, "h": 9},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [
            {
              "refId": "A",
              "expr": "max by (phase) (rolloutmanager_fleet_workloads{fleet=\"$fleet\", phase!=\"Healthy\"})",
              "legendFormat": "{{phase}}"
            }
          ],
          "fieldConfig": {
            "defaults": {
              "min": 0,
              "decimals": 0,
              "custom": {"fillOpacity": 40, "lineInterpolation": "stepAfter", "stacking": {"mode": "normal"}}
            },
            "overrides": [
              {
                "matcher": {"id": "byName", "options": "Degraded"},
                "properties": [{"id": "color", "value": {"mode": "fixed", "fixedColor": "red"}}]
              },
              {
                "matcher": {"id": "byName", "options": "Unknown"},
                "properties": [{"id": "color", "value": {"mode": "fixed", "fixedColor": "purple"}}]
              },
              {
                "matcher": {"id": "byName", "options": "Paused"},
                "properties": [{"id": "color", "value": {"mode": "fixed", "fixedColor": "orange"}}]
              },
              {
                "matcher": {"id": "byName", "options": "Progressing"},
                "properties": [{"id": "color", "value": {"mode": "fixed", "fixedColor": "blue"}}]
              }
            ]
          }
        },
        {
          "id": 8,
          "type": "timeseries",
          "title": "Clusters",
          "gridPos": {"x": 0, "y": 13, "w": 16, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [
            {
              "refId": "A",
              "expr": "max by (state) (rolloutmanager_fleet_clusters{fleet=\"$fleet\"})",
              "legendFormat": "{{state}}"
            }
          ],
          "fieldConfig": {
            "defaults": {
              "min": 0,
              "decimals": 0,
              "custom": {"fillOpacity": 40, "lineInterpolation": "stepAfter", "stacking": {"mode": "normal"}}
            },
            "overrides": [
              {
                "matcher": {"id": "byName", "options": "reporting"},
                "properties": [{"id": "color", "value": {"mode": "fixed", "fixedColor": "green"}}]
              },
              {
                "matcher": {"id": "byName", "options": "stale"},
                "properties": [{"id": "color", "value": {"mode": "fixed", "fixedColor": "red"}}]
              }
            ]
          }
        },
        {
          "id": 9,
          "type": "table",
          "title": "Stale clusters, up to 50",
          "gridPos": {"x": 16, "y": 13, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [
            {
              "refId": "A",
              "expr": "max by (member) (rolloutmanager_fleet_cluster_stale{fleet=\"$fleet\"})",
              "instant": true,
              "format": "table"
            }
          ],
          "transformations": [
            {
              "id": "organize",
              "options": {"excludeByName": {"Time": true, "Value": true}, "renameByName": {"member": "Cluster"}}
            }
          ]
        }
      ]
    }
kind: ConfigMap
metadata:
  labels:
    grafana_dashboard: "1"
  name: argo-rollouts-manager-fleet-dashboard
  namespace: argo-rollouts-manager-system
