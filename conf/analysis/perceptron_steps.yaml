name: perceptron_steps
