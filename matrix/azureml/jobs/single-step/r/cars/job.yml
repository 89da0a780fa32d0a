command: Rscript -e 'summary(lm(dist ~ speed, cars))'
environment: {image: "r-base:4.4.1"}
compute: azureml:cpu-cluster
