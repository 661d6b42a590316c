function [J grad] = nnCostFunction(nn_params, input_layer_size, hidden_layer_size, ...
                                   num_labels, X, y, lambda)
% Exercise 4 in Octave, with one mistake.
cut = hidden_layer_size * (input_layer_size + 1);
Theta1 = reshape(nn_params(1:cut), hidden_layer_size, input_layer_size + 1);
Theta2 = reshape(nn_params(cut + 1:end), num_labels, hidden_layer_size + 1);
m = size(X, 1);
Y = y == 1:num_labels;
sigmoid = @(z) 1 ./ (1 + exp(-z));

a1 = [ones(m, 1) X];
z2 = a1 * Theta1';
a2 = [ones(m, 1) sigmoid(z2)];
h = sigmoid(a2 * Theta2');

d3 = h - Y;
d2 = d3 * Theta2(:, 1:end - 1) .* sigmoid(z2) .* (1 - sigmoid(z2));

Theta1(:, 1) = 0;
Theta2(:, 1) = 0;
weights = [Theta1(:); Theta2(:)];
J = (lambda / 2 * sum(weights .^ 2) - sum(sum(Y .* log(h) + (1 - Y) .* log(1 - h)))) / m;
Delta1 = d2' * a1;
Delta2 = d3' * a2;
grad = ([Delta1(:); Delta2(:)] + lambda * weights) / m;
end
