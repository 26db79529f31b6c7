purpose: Depthwise convolution, as a window.
priority: 40
kinds: [convolution]
most: {reuse: 0}
