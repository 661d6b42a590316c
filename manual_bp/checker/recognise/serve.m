% Call the submission's functions for manual-bp. Each request is a line "name outputs inputs", and
% for each input its two dimensions and its entries, as doubles. Each reply is one line of JSON.
1;

function text = manual_bp_json(value)
  if iscell(value)
    parts = cellfun(@manual_bp_json, value(:)', "UniformOutput", false);
    text = ["[" strjoin(parts, ",") "]"];
  elseif (isnumeric(value) || islogical(value)) && isreal(value) && !isempty(value)
    entries = sprintf("%.17g ", full(double(value(:))));
    text = sprintf('{"rows":%d,"entries":"%s"}', rows(value), entries);
  else
    text = "null";
  end
end

function manual_bp_serve(mark)
  while ischar(header = fgetl(stdin))
    words = strsplit(header, " ");
    inputs = cell(1, str2double(words{3}));
    for i = 1:numel(inputs)
      inputs{i} = fread(stdin, fread(stdin, [1 2], "double"), "double");
    end
    outputs = cell(1, str2double(words{2}));
    try
      [outputs{:}] = feval(words{1}, inputs{:});
      reply = manual_bp_json(outputs);
    catch problem
      frames = arrayfun(@(f) sprintf('["%s",%d]', f.name, f.line), problem.stack', ...
                        "UniformOutput", false);
      reply = sprintf('{"error":[%s0],"frames":[%s]}', ...
                      sprintf("%d,", double(problem.message)), strjoin(frames, ","));
    end
    printf("\n%s%s\n", mark, reply);
    fflush(stdout);
  end
end

warning("off", "all");
crash_dumps_octave_core(false);
addpath(getenv("MANUAL_BP_FOLDER"), "-end");
manual_bp_serve(getenv("MANUAL_BP_MARK"));
