          workingDir: /etc/kperf
          volumeMounts:
            - name: client
              mountPath: /etc/kperf
              readOnly: true
      volumes:
        - name: client
          secret:
            secretName: ${secret}
            defaultMode: 288 # 0440
