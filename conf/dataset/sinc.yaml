name: sinc
