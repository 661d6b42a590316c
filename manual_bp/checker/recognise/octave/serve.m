% Call the submission's functions for manual-bp. Each request is a line "name outputs inputs"; the
% file "arguments" has each input's two dimensions and entries. Each reply is one line of JSON.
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

% Keep a line's value if it is new; without arguments, hand over all that were kept.
function kept = manual_bp_note(line, name, value)
  persistent notes = {} last = struct();
  if !nargin
    [kept, notes, last] = deal(notes, {}, struct());
  elseif numel(notes) < 1000 && !(isfield(last, name) && isequal(last.(name), value))
    last.(name) = value;
    notes{end + 1} = {line, ifelse(isnumeric(value), {value}, {[]}){1}};
  end
end

function manual_bp_serve(mark, file)
  while ischar(header = fgetl(stdin))
    words = strsplit(strtrim(header), " ");
    inputs = cell(1, str2double(words{3}));
    stream = fopen(file, "rb");
    for i = 1:numel(inputs)
      inputs{i} = fread(stream, fread(stream, [1 2], "double"), "double");
    end
    fclose(stream);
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
manual_bp_serve(getenv("MANUAL_BP_MARK"), fullfile(pwd, "arguments"));
