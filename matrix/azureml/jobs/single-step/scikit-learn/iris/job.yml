command: pip install scikit-learn && python -c 'from sklearn import datasets, svm; svm.SVC().fit(*datasets.load_iris(return_X_y=True))'
environment: {image: "python:3.12"}
compute: azureml:cpu-cluster
