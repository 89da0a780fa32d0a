command: echo hello
environment: {image: "python:3.12"}
compute: azureml:cpu-cluster
