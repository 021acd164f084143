name: perceptron
